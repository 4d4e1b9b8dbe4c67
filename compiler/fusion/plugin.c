#include "compiler/fusion/plugin.h"

#define X(name) extern const lr_plugin lr_##name##_plugins[];
#include "compiler/fusion/plugins/list.h"
#undef X

/* Each table ends with a NULL name. */
static const lr_plugin *const tables[] = {
#define X(name) lr_##name##_plugins,
#include "compiler/fusion/plugins/list.h"
};

const lr_plugin *lr_plugin_find(lr_text name, lr_text type)
{
    const lr_role role = lr_role_of(type);
    for (size_t i = 0; i < LR_COUNT(tables); i++)
        for (const lr_plugin *plugin = tables[i]; plugin->name; plugin++)
            if (lr_text_is(name, plugin->name) && plugin->role == role &&
                (!plugin->type || lr_text_is(type, plugin->type)))
                return plugin;
    return NULL;
}

/* These name a stage for lineage, tell the Studio how to draw it, or share out Spark's work. */
static const lr_known_property common_properties[] = {
    { "referenceName", LR_HARMLESS },
    { "schema", LR_HARMLESS },
    { "numPartitions", LR_HARMLESS },
    { "numberOfPartitions", LR_HARMLESS },
    { NULL },
};

const lr_known_property *lr_plugin_property(const lr_plugin *plugin, lr_text name)
{
    const lr_known_property *const lists[] = { plugin->properties, plugin->shared_properties,
                                               common_properties };
    for (size_t i = 0; i < LR_COUNT(lists); i++)
        for (const lr_known_property *known = lists[i]; known && known->name; known++)
            if (lr_text_is(name, known->name))
                return known;
    return NULL;
}
