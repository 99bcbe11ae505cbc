/* Removing private keys. Runs in the broker, on the broker's own parse of what a worker sent. */
#include "policy/firewall.h"

enum { PATH_MAX_BYTES = 256 };

/* The way from the root to the value in hand, kept on the stack and spelt out only for a removal. */
typedef struct Path {
    const struct Path *parent;
    Str key; /* `ptr` is NULL for an item of a list. */
    size_t index;
} Path;

static void spell(const Path *path, Buf *out)
{
    if (path->parent)
        spell(path->parent, out);
    if (out->len >= PATH_MAX_BYTES)
        return;
    if (!path->key.ptr) {
        buf_printf(out, "[%zu]", path->index);
        return;
    }
    if (path->parent)
        buf_add_char(out, '.');
    buf_add(out, str_slice(path->key, 0, PATH_MAX_BYTES));
}

static void report(Firewall *firewall, const Path *path)
{
    size_t listed = list_len(firewall->withheld);
    if (firewall->withheld.type != VALUE_LIST || listed > WITHHELD_LISTED_MAX)
        return;
    AUTO_BUF Buf text = {.budget = firewall->heap->budget};
    if (listed < WITHHELD_LISTED_MAX)
        spell(path, &text);
    else
        buf_add_c(&text, WITHHELD_MORE);
    firewall->withheld =
        list_append(firewall->heap, firewall->withheld, value_string(firewall->heap, buf_str(&text)));
}

static bool is_private(const Firewall *firewall, Str key)
{
    if (!str_starts(key, "_"))
        return false;
    const Str *passed = firewall->pass_keys ? (const Str *)firewall->pass_keys->ptr : NULL;
    for (size_t i = 0; passed && i < firewall->pass_keys->len / sizeof *passed; i++)
        if (str_equal(passed[i], key))
            return false;
    return true;
}

static Value public_copy(const Firewall *firewall, Value map)
{
    Value copy = value_map(firewall->heap, map_len(map));
    for (size_t i = 0; i < map_len(map); i++)
        if (!is_private(firewall, value_str(map_at(map, i).key)))
            map_set(firewall->heap, copy, map_at(map, i).key, map_at(map, i).value);
    return copy;
}

static bool filter(Firewall *firewall, Value *value, const Path *path)
{
    bool removed_below = false;
    bool removed_here = false;
    for (size_t i = 0; i < list_len(*value); i++)
        removed_below |= filter(firewall, &value->items->values[i], &(Path){.parent = path, .index = i});
    for (size_t i = 0; i < map_len(*value); i++) {
        Entry *entry = &value->map->table->entries[i];
        Path child = {.parent = path, .key = value_str(entry->key)};
        if (is_private(firewall, child.key)) {
            report(firewall, &child);
            removed_here = true;
        } else {
            removed_below |= filter(firewall, &entry->value, &child);
        }
    }
    if (removed_here)
        *value = public_copy(firewall, *value);
    return removed_here || removed_below;
}

bool firewall_filter(Firewall *firewall, Value *value, const char *root)
{
    return filter(firewall, value, &(Path){.key = str_from(root)});
}
