/* Every table of plugins: X(name) stands for lr_name_plugins. This is included where X is defined.
 */
X(deduplicate)
X(end)
X(error_collector)
X(javascript)
X(group_by)
X(projection)
X(window_aggregation)
X(wrangler)
