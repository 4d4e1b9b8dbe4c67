/* The parts of a checkpoint, with clocks that the tests set. */
#include "runtime/base/files.h"
#include "runtime/engine/windows/replay.h"
#include "runtime/engine/windows/windows.h"
#include "runtime/time/temporal.h"
#include "tests/unit/support.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#define MINUTE INT64_C(60000)
#define NOW (30000000 * MINUTE)
#define QUIET INT64_C(5000)

static lr_checkpoint *checkpoint;
static lr_windows *windows;

static void close_windows(void)
{
    if (windows->ops->release)
        windows->ops->release(windows);
    lr_log_set_release(&windows->set);
    free(windows);
}

static lr_status open_windows(lr_window window)
{
    const lr_windows_ops *kind = window.slide_ms > 0 ? &lr_arrival_windows : &lr_event_windows;
    ck_assert_ptr_nonnull(windows = calloc(1, kind->size));
    *windows = (lr_windows){ kind, window, checkpoint };
    LR_TRY(lr_log_set_open(&windows->set, &checkpoint->folder, "logs", &cx->fault));
    return kind->recover(windows, &cx->fault);
}

static lr_status restart(void)
{
    const lr_window window = windows->window;
    close_windows();
    checkpoint->listened_ms = 0;
    return open_windows(window);
}

static void begin(lr_window window)
{
    const char *parent = getenv("TMPDIR");
    char *path = lr_arena_printf(&cx->arena, "%s/windows-XXXXXX", parent ? parent : "/tmp");
    ck_assert_ptr_nonnull(mkdtemp(path));
    expect_ok(lr_checkpoint_open(path, LR_TEXT("test"), &checkpoint, &cx->fault));
    checkpoint->now_ms = NOW;
    expect_ok(open_windows(window));
}

static void end(void)
{
    const char *path = lr_arena_copy(&cx->arena, lr_text_of(checkpoint->folder.path));
    close_windows();
    lr_checkpoint_close(checkpoint, true);
    expect_ok(lr_checkpoint_remove(path, &cx->fault));
}

static void wait_for(int64_t millis)
{
    checkpoint->now_ms += millis;
    checkpoint->listened_ms += millis;
}

static void sync_logs(void)
{
    expect_ok(lr_log_set_sync(&windows->set, &cx->fault));
}

/* The identity is also the row. */
static lr_status add(int64_t time, const char *identity)
{
    lr_row row = lr_row_empty(cx);
    expect_ok(lr_row_add_named(cx, &row, LR_WINDOW_START,
                               lr_timestamp_from_epoch(time, LR_MILLIS_PER_SECOND)));
    int64_t start = 0;
    const lr_text text = lr_text_of(identity);
    LR_TRY(windows->ops->place(windows, cx, &row, &start));
    if (windows->ops->admit)
        LR_TRY(windows->ops->admit(windows, text));
    lr_log *log = NULL;
    expect_ok(lr_log_set_add(&windows->set, start, (lr_log_entry){ text, text }, checkpoint->now_ms,
                             &log));
    log->quiet_since = checkpoint->listened_ms;
    return LR_OK;
}

static void append_rows(const lr_log *log, uint64_t max_identities, lr_buffer *out)
{
    lr_replay replay = { max_identities };
    expect_ok(lr_replay_open(&replay, log, &windows->set.folder, &cx->fault));
    lr_log_entry entry;
    lr_status status = LR_OK;
    while ((status = lr_replay_next(&replay, &entry, &cx->fault)) != LR_END) {
        expect(status == LR_OK || status == LR_DROP, "%s", cx->fault.message);
        if (status == LR_OK)
            lr_buffer_text(out, entry.row);
    }
    lr_replay_close(&replay);
}

/* The rows of each closing that is due, and a full stop after each. */
static lr_text close_due(bool has_ended, bool are_stored)
{
    lr_buffer rows = lr_scratch(cx);
    for (;;) {
        lr_closing closing = { 0 };
        const lr_status status = windows->ops->close_next(windows, has_ended, &closing, &cx->fault);
        if (status == LR_END)
            return lr_buffer_view(&rows);
        expect_ok(status);
        for (size_t i = 0; i < closing.count; i++)
            append_rows(closing.logs[i], LR_REPLAY_IDENTITIES, &rows);
        lr_buffer_put(&rows, '.');
        if (are_stored)
            expect_ok(windows->ops->finish(windows, &closing, &cx->fault));
        free(closing.logs);
    }
}

static void expect_due(int64_t after_ms, const char *rows)
{
    wait_for(after_ms);
    const lr_text found = close_due(false, true);
    expect_text(found, rows);
}

static void expect_at_end(bool are_stored, const char *rows)
{
    const lr_text found = close_due(true, are_stored);
    expect_text(found, rows);
}

static const lr_window by_minute = { MINUTE, QUIET };

/* ---- Logs ---- */

static lr_buffer write_two_blocks(void)
{
    begin(by_minute);
    expect_ok(add(0, "a"));
    sync_logs();
    expect_ok(add(0, "b"));
    expect_ok(add(0, "c"));
    sync_logs();
    lr_buffer bytes = lr_scratch(cx);
    expect_ok(lr_folder_read(&windows->set.folder, "0.open", &bytes, &cx->fault));
    return bytes;
}

static lr_status restart_with(lr_text log)
{
    const int file = lr_folder_file(&windows->set.folder, "0.open", O_WRONLY | O_CREAT | O_TRUNC);
    ck_assert(file >= 0 && lr_write_at(file, 0, log.data, log.length));
    close(file);
    return restart();
}

enum { FIRST_BLOCK_BYTES = 32 + 5 };

START_TEST(a_torn_block_is_cut_off_and_the_log_goes_on)
{
    const lr_buffer whole = write_two_blocks();
    for (size_t length = 0; length <= whole.length; length += length % 5 == 0 ? 1 : 2) {
        expect_ok(restart_with((lr_text){ whole.data, length }));
        expect_ok(add(0, "z"));
        sync_logs();
        lr_buffer rows = lr_scratch(cx);
        append_rows(windows->set.logs[0], LR_REPLAY_IDENTITIES, &rows);
        expect_text(lr_buffer_view(&rows), length < FIRST_BLOCK_BYTES ? "z"
                                           : length < whole.length    ? "az"
                                                                      : "abcz");
    }
    end();
}
END_TEST

START_TEST(damage_before_the_last_block_is_reported)
{
    const lr_buffer bytes = write_two_blocks();
    for (size_t at = 0; at < FIRST_BLOCK_BYTES; at++) {
        bytes.data[at] ^= 4;
        expect(restart_with(lr_buffer_view(&bytes)) == LR_IO, "byte %zu is not checked", at);
        ck_assert_ptr_nonnull(strstr(cx->fault.message, "0.open is damaged"));
        bytes.data[at] ^= 4;
    }
    end();
}
END_TEST

START_TEST(a_long_log_loses_its_repeats_and_keeps_its_order)
{
    enum { IDENTITIES = 3000 };
    begin(by_minute);
    bool is_added[IDENTITIES] = { false };
    lr_buffer wanted = lr_scratch(cx);
    uint64_t seed = 5;
    for (uint32_t i = 0; i < 2 * IDENTITIES; i++) {
        const uint32_t number = random_below(&seed, IDENTITIES);
        const char *identity = lr_arena_printf(&cx->arena, "%u,", number);
        expect_ok(add(0, identity));
        if (!is_added[number])
            lr_buffer_string(&wanted, identity);
        is_added[number] = true;
        if (i % 1000 == 999)
            sync_logs();
    }
    const uint64_t bounds[] = { 7, 256, 1500, 2 * IDENTITIES };
    for (size_t i = 0; i < LR_COUNT(bounds); i++) {
        lr_buffer rows = lr_scratch(cx);
        append_rows(windows->set.logs[0], bounds[i], &rows);
        ck_assert(lr_text_equal(lr_buffer_view(&rows), lr_buffer_view(&wanted)));
    }
    end();
}
END_TEST

/* ---- Windows by a row's time ---- */

START_TEST(a_backlog_out_of_order_closes_only_what_is_quiet)
{
    begin(by_minute);
    expect_ok(add(9 * MINUTE, "a"));
    expect_ok(add(0, "b"));
    expect_due(QUIET - 100, "");
    expect_ok(add(1, "c"));
    expect_due(100, "a.");
    ck_assert(add(9 * MINUTE, "d") == LR_REJECT);
    expect_ok(add(5 * MINUTE, "e"));
    expect_due(QUIET, "bce.");
    end();
}
END_TEST

START_TEST(a_quiet_window_waits_for_the_clock_or_a_later_row)
{
    begin(by_minute);
    expect_ok(add(NOW, "a"));
    expect_due(MINUTE - 100, "");
    expect_due(100, "a.");
    expect_ok(add(NOW + 90 * MINUTE, "b"));
    expect_due(2 * QUIET, "");
    expect_ok(add(NOW + 91 * MINUTE, "c"));
    expect_due(100, "b.");
    end();
}
END_TEST

START_TEST(a_wild_time_does_not_hurry_later_windows)
{
    begin(by_minute);
    expect_ok(add(100 * NOW, "w"));
    expect_due(2 * QUIET, "");
    expect_ok(add(NOW, "a"));
    expect_due(2 * QUIET, "");
    sync_logs();
    expect_ok(restart());
    expect_due(2 * QUIET, "");
    expect_ok(add(NOW, "b"));
    expect_at_end(true, "abw.");
    expect_ok(add(NOW + MINUTE, "c"));
    end();
}
END_TEST

START_TEST(time_without_listening_closes_nothing)
{
    begin(by_minute);
    expect_ok(add(0, "a"));
    sync_logs();
    checkpoint->now_ms += 100 * MINUTE;
    expect_ok(restart());
    checkpoint->wait_ms = 3 * QUIET;
    expect_due(2 * QUIET, "");
    expect_due(QUIET, "a.");
    end();
}
END_TEST

START_TEST(a_window_that_was_not_stored_gives_the_same_rows_again)
{
    begin(by_minute);
    expect_ok(add(0, "a"));
    expect_ok(add(0, "b"));
    expect_at_end(false, "ab.");
    expect_ok(restart());
    ck_assert(add(0, "c") == LR_REJECT);
    expect_due(0, "ab.");
    expect_ok(restart());
    ck_assert(add(0, "c") == LR_REJECT);
    expect_at_end(true, "");
    end();
}
END_TEST

START_TEST(too_many_closed_windows_lose_their_oldest_gaps)
{
    enum { KEPT = 4096, COUNT = KEPT + 20 };
    begin(by_minute);
    lr_buffer ranges = lr_scratch(cx);
    for (int64_t i = 0; i < KEPT; i++)
        lr_buffer_printf(&ranges, "%" PRId64 " %" PRId64 "\n", 2 * i * MINUTE,
                         (2 * i + 1) * MINUTE);
    expect_ok(lr_folder_save(&windows->set.folder, LR_CLOSED_WINDOWS_FILE, lr_buffer_view(&ranges),
                             &cx->fault));
    expect_ok(restart());
    for (int64_t i = KEPT; i < COUNT; i++)
        expect_ok(add(2 * i * MINUTE, ""));
    expect_ok(add(NOW + MINUTE, ""));
    (void)close_due(true, true);
    expect_ok(restart());
    ck_assert(add(MINUTE, "") == LR_REJECT);
    ck_assert(add(2 * MINUTE * (COUNT - 1), "") == LR_REJECT);
    expect_ok(add(2 * MINUTE * (COUNT - 1) - MINUTE, ""));
    expect_ok(add(NOW, ""));
    end();
}
END_TEST

/* ---- Windows by arrival ---- */

START_TEST(sliding_windows_share_their_rows)
{
    begin((lr_window){ 3 * MINUTE, .slide_ms = 2 * MINUTE });
    expect_ok(add(0, "a"));
    expect_due(MINUTE, "");
    expect_ok(add(0, "b"));
    expect_due(MINUTE, "ab.");
    expect_ok(add(0, "c"));
    sync_logs();
    expect_ok(restart());
    expect_due(100 * MINUTE, "bc.");
    expect_due(MINUTE, "");
    ck_assert_uint_eq(windows->set.count, 0);
    end();
}
END_TEST

START_TEST(a_message_that_comes_again_in_a_later_window_is_dropped)
{
    begin((lr_window){ 1000, .slide_ms = 1000 });
    expect_ok(add(0, "a"));
    expect_due(1000, "a.");
    expect_ok(restart());
    ck_assert(add(0, "a") == LR_DROP);
    expect_ok(add(0, "b"));
    expect_due(1000, "b.");
    end();
}
END_TEST

START_TEST(a_window_that_closed_early_takes_no_more_rows)
{
    begin((lr_window){ MINUTE, .slide_ms = MINUTE });
    expect_ok(add(0, "a"));
    expect_at_end(false, "a.");
    expect_ok(restart());
    expect_ok(add(0, "b"));
    expect_due(0, "a.");
    expect_at_end(true, "b.");
    expect_ok(restart());
    expect_ok(add(0, "c"));
    expect_due(MINUTE, "c.");
    end();
}
END_TEST

START_TEST(a_row_between_windows_is_rejected)
{
    begin((lr_window){ MINUTE, .slide_ms = 2 * MINUTE });
    ck_assert(add(0, "a") == LR_REJECT);
    wait_for(MINUTE);
    expect_ok(add(0, "b"));
    expect_due(MINUTE, "b.");
    end();
}
END_TEST

SUITE(windows, a_torn_block_is_cut_off_and_the_log_goes_on,
      damage_before_the_last_block_is_reported, a_long_log_loses_its_repeats_and_keeps_its_order,
      a_backlog_out_of_order_closes_only_what_is_quiet,
      a_quiet_window_waits_for_the_clock_or_a_later_row, a_wild_time_does_not_hurry_later_windows,
      time_without_listening_closes_nothing, a_window_that_was_not_stored_gives_the_same_rows_again,
      too_many_closed_windows_lose_their_oldest_gaps, sliding_windows_share_their_rows,
      a_message_that_comes_again_in_a_later_window_is_dropped,
      a_window_that_closed_early_takes_no_more_rows, a_row_between_windows_is_rejected)
