#include "server/log.h"

#include "server/values.h"

void lr_log(lr_log_level level, const char *message, json_t *fields)
{
    static const char *const severities[] = {
        [LR_LOG_INFO] = "INFO", [LR_LOG_WARNING] = "WARNING", [LR_LOG_ERROR] = "ERROR"
    };
    json_t *entry = json_pack("{s:o,s:s,s:o}", "time", lr_json_now(), "severity", severities[level],
                              "message", lr_json_text(lr_text_of(message)));
    (void)json_object_update(entry, fields);
    lr_buffer line = { 0 };
    if (lr_json_line(entry, &line) == LR_OK)
        fwrite(line.data, 1, line.length, stderr);
    lr_buffer_release(&line);
    json_decref(entry);
    json_decref(fields);
}
