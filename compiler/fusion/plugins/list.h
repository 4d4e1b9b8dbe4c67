/* Every table of plugins: X(name) stands for lr_name_plugins. This is included where X is defined.
 */
X(end)
X(error_collector)
X(javascript)
X(projection)
X(wrangler)
