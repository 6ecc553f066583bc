#include "server/query/scope.h"

#include "server/store/column.h"
#include "server/store/names.h"

typedef struct Resolution {
    const Scope *scope;
    const Selection *rows;
} Resolution;

static bool may_lack(const Resolution *resolution, ComponentId component) {
    const Match *match = resolution->scope->match;
    const Selection *rows = resolution->rows;
    for (size_t i = 0; i < match->term_count; i++) {
        if (match->terms[i].role == TERM_WITH && match->terms[i].component == component) {
            return false;
        }
    }
    for (size_t i = 0; rows != NULL && i < rows->chunk_count; i++) {
        if (!archetype_has(chunk_get(resolution->scope->world, rows->chunks[i])->archetype,
                           component)) {
            return true;
        }
    }
    return rows == NULL;
}

static Symbol symbol_of_field(SymbolKind kind, const Field *field) {
    return (Symbol){kind, field->component, field->index,
                    .type = {field->dtype, field->shape, .weak = false}};
}

static bool find_argument(const Block *arguments, SymbolKind kind, uint32_t owner, Text name,
                          Symbol *symbol) {
    const Argument *found = arguments_find(arguments, name);
    if (found != NULL) {
        *symbol = (Symbol){kind, owner, (uint32_t)(found - arguments_get(arguments, 0)),
                           .type = found->type};
    }
    return found != NULL;
}

static bool find_param(const Scope *scope, bool of_filter, Text name, Symbol *symbol) {
    return find_argument(of_filter ? scope->filter_params : scope->params, SYMBOL_PARAM,
                         of_filter ? OWNER_FILTER_PARAMS : OWNER_PARAMS, name, symbol);
}

static bool find_input(const Scope *scope, Text name, Symbol *symbol) {
    for (uint32_t i = 0; i < scope->inputs.count; i++) {
        if (text_equal(scope->inputs.items[i].field->name, name)) {
            *symbol = symbol_of_field(SYMBOL_INPUT, scope->inputs.items[i].field);
            symbol->index = i;
            return true;
        }
    }
    return false;
}

// Of an earlier answer, only this much is relied on: which field or prefab it was, or else whether
// the name meant anything.
static const Symbol *find_pinned(const Scope *scope, const Name *name) {
    for (size_t i = 0; scope->pinned != NULL && i < scope->pinned->lookups->len; i++) {
        const Lookup *lookup = &g_array_index(scope->pinned->lookups, Lookup, i);
        if (lookup->name.role == name->role && lookup->name.section == name->section &&
            text_equal(lookup->name.text, name->text)) {
            return &lookup->symbol;
        }
    }
    return NULL;
}

static void offer_arguments(const Block *arguments, Suggestion *near) {
    for (size_t i = 0; i < arguments_count(arguments); i++) {
        suggestion_offer(near, cell_text(arguments_get(arguments, i)->name));
    }
}

static void offer_names(const Scope *scope, Suggestion *near) {
    offer_arguments(scope->params, near);
    offer_arguments(scope->filter_params, near);
    for (size_t i = 0; i < scope->inputs.count; i++) {
        suggestion_offer(near, scope->inputs.items[i].field->name);
    }
    schema_suggest_fields(&scope->world->schema, near);
    offer_arguments(scope->world->globals, near);
    suggestion_offer(near, TEXT("parent"));
    for (ComponentId id = 0; id < scope->world->schema.count; id++) {
        suggestion_offer(near, cell_text(schema_get(&scope->world->schema, id)->name));
    }
}

static bool names_field(const Scope *scope, const Name *name) {
    const Symbol *pinned = find_pinned(scope, name);
    if (pinned != NULL) {
        return symbol_is_field(pinned);
    }
    return memchr(name->text.data, '.', name->text.size) != NULL ||
           schema_has_field(&scope->world->schema, name->text);
}

static bool find_parent(Text name, Symbol *symbol) {
    bool found = text_equal(name, TEXT("parent"));
    if (found) {
        *symbol = (Symbol){SYMBOL_OTHERS_PARENT, .type = {.dtype = ECSD_ENTITY}};
    }
    return found;
}

// A pair's data is in no table, so it is fetched like another entity's.
static bool resolve_field(const Resolution *resolution, const Name *name, Symbol *symbol,
                          Error *err) {
    const Scope *scope = resolution->scope;
    const Schema *schema = &scope->world->schema;
    const Symbol *pinned = find_pinned(scope, name);
    const Field *field =
        pinned != NULL && symbol_is_field(pinned) ? symbol_field(scope->world, pinned) : NULL;
    if (field == NULL && !schema_resolve_field(schema, &scope->fields, name->text, &field, err)) {
        return false;
    }
    if (field->is_pair_data && !schema_get(schema, field->component)->is_exclusive &&
        match_find_target(scope->match, field->component) == 0) {
        return FAIL(err, ECSD_BAD_EXPRESSION,
                    "an entity may have many values of %.*s; name one pair in the match",
                    FIELD_ARGS(field));
    }
    bool is_fetched = field->is_pair_data || name->role == NAME_OTHERS_FIELD;
    *symbol = symbol_of_field(is_fetched ? SYMBOL_OTHERS_FIELD : SYMBOL_FIELD, field);
    symbol->optional = !is_fetched && may_lack(resolution, field->component);
    return true;
}

static bool resolve_value(const Resolution *resolution, const Name *name, Symbol *symbol,
                          Suggestion *near, Error *err) {
    const Scope *scope = resolution->scope;
    bool in_filter = name->section == SECTION_FILTER;
    Text text = name->text;
    if (find_param(scope, in_filter, text, symbol) || find_input(scope, text, symbol)) {
        return true;
    }
    if (names_field(scope, name)) {
        return resolve_field(resolution, name, symbol, err);
    }
    if (!find_param(scope, !in_filter, text, symbol) &&
        !find_argument(scope->world->globals, SYMBOL_GLOBAL, 0, text, symbol) &&
        !find_parent(text, symbol) && near != NULL) {
        offer_names(scope, near);
    }
    return true;
}

static bool resolve_component(const World *world, const Name *name, Symbol *symbol, Error *err) {
    const Component *component = schema_find(&world->schema, name->text);
    Entity prefab = name->role == NAME_TEMPLATE ? entity_find_named(world, name->text) : 0;
    if (component != NULL) {
        *symbol = (Symbol){.kind = SYMBOL_COMPONENT, .owner = component->id};
    } else if (prefab != 0) {
        *symbol = symbol_of_prefab(prefab);
    } else if (name->role != NAME_QUALIFIER) {
        return schema_resolve(&world->schema, name->text, &component, err);
    }
    return true;
}

static bool resolve_new_field(const Scope *scope, const Name *name, Symbol *symbol, Error *err) {
    const Schema *schema = &scope->world->schema;
    const Component *only = name->within_count == 1 ? schema_get(schema, name->within[0]) : NULL;
    if (only != NULL && only->storage == STORAGE_PAIRS && text_equal(name->text, TEXT("target"))) {
        *symbol = (Symbol){SYMBOL_TARGET, .type = {.dtype = ECSD_ENTITY}};
        return true;
    }
    // A prefab's field is looked for in the whole world, which may have gained a namesake since.
    const Symbol *pinned = find_pinned(scope, name);
    FieldScope added = {.named = {name->within, name->within_count}};
    if (pinned != NULL && symbol_is_field(pinned)) {
        added.own = (ComponentList){&pinned->owner, 1};
    }
    const Field *field = NULL;
    if (!schema_resolve_field(schema, &added, name->text, &field, err)) {
        return false;
    }
    *symbol = symbol_of_field(SYMBOL_FIELD, field);
    return true;
}

// An earlier answer may come from a file, so it counts only where it could have been given.
static bool stands_as_it_is(const Symbol *pinned, NameRole role) {
    return pinned->kind == SYMBOL_PREFAB
               ? role == NAME_TEMPLATE
               : pinned->kind == SYMBOL_UNKNOWN && (role == NAME_VALUE || role == NAME_QUALIFIER);
}

static bool resolve(void *context, const Name *name, Symbol *symbol, Suggestion *near, Error *err) {
    const Resolution *resolution = context;
    const Scope *scope = resolution->scope;
    const Symbol *pinned = find_pinned(scope, name);
    if (pinned != NULL && stands_as_it_is(pinned, name->role)) {
        *symbol = *pinned;
        return true;
    }
    switch (name->role) {
    case NAME_VALUE:
        return resolve_value(resolution, name, symbol, near, err);
    case NAME_OTHERS_FIELD:
        return (!names_field(scope, name) && find_parent(name->text, symbol)) ||
               resolve_field(resolution, name, symbol, err);
    case NAME_NEW_FIELD:
        return resolve_new_field(scope, name, symbol, err);
    default:
        return resolve_component(scope->world, name, symbol, err);
    }
}

void programs_hold(void *data, size_t bytes, Hold hold) {
    for (Program **next = data; next < (Program **)data + bytes / sizeof *next; next++) {
        if (hold == RELEASE) {
            program_release(*next);
        } else if (hold == RETAIN && *next != NULL) {
            program_retain(*next);
        }
    }
}

bool scope_compile(const Scope *scope, const Selection *rows, const Section *sections, size_t count,
                   Program **program, Error *err) {
    Resolver resolver = {resolve, &(Resolution){scope, rows}};
    Program **holder = arena_allocate_holder(scope->arena, sizeof *holder, programs_hold);
    if (!program_cache_compile(scope->engine->cache, sections, count, &resolver, holder, err)) {
        return false;
    }
    *program = *holder;
    return true;
}

static bool asks_has(const Program *program, ComponentId component) {
    for (size_t i = 0; i < program->bindings->len; i++) {
        const Binding *binding = program_binding(program, i);
        if (binding->tested && binding->symbol.owner == component) {
            return true;
        }
    }
    return false;
}

bool scope_check_fields(const Scope *scope, const Selection *rows, const Program *program,
                        Error *err) {
    for (size_t i = 0; i < program->bindings->len; i++) {
        const Symbol *symbol = &program_binding(program, i)->symbol;
        Column column;
        if (symbol->optional && !match_is_optional(scope->match, symbol->owner) &&
            !asks_has(program, symbol->owner) &&
            !column_open(scope->world, scope->arena, rows, symbol_field(scope->world, symbol),
                         &column, err)) {
            return false;
        }
    }
    return true;
}
