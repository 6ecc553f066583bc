#include "server/query/scope.h"

#include "server/store/column.h"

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

static const Symbol *find_pinned(const Scope *scope, const Name *name) {
    for (size_t i = 0; scope->pinned != NULL && i < scope->pinned->lookups->len; i++) {
        const Lookup *lookup = &g_array_index(scope->pinned->lookups, Lookup, i);
        if (lookup->name.role == NAME_VALUE && lookup->name.section == name->section &&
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
}

static bool resolve_value(const Resolution *resolution, const Name *name, Symbol *symbol,
                          Suggestion *near, Error *err) {
    const Scope *scope = resolution->scope;
    const Schema *schema = &scope->world->schema;
    bool in_filter = name->section == SECTION_FILTER;
    Text text = name->text;
    if (find_param(scope, in_filter, text, symbol) || find_input(scope, text, symbol)) {
        return true;
    }
    const Symbol *pinned = find_pinned(scope, name);
    if (pinned != NULL && pinned->kind == SYMBOL_UNKNOWN) {
        *symbol = *pinned;
        return true;
    }
    if (pinned != NULL ? pinned->kind == SYMBOL_FIELD
                       : memchr(text.data, '.', text.size) || schema_has_field(schema, text)) {
        const Field *field = pinned != NULL ? symbol_field(scope->world, pinned) : NULL;
        if (pinned == NULL && !schema_resolve_field(schema, &scope->fields, text, &field, err)) {
            return false;
        }
        if (field->is_pair_data) {
            return FAIL(err, ECSD_BAD_EXPRESSION,
                        "%.*s is the data of a pair, which expressions cannot use",
                        FIELD_ARGS(field));
        }
        *symbol = symbol_of_field(SYMBOL_FIELD, field);
        symbol->optional = may_lack(resolution, field->component);
        return true;
    }
    if (!find_param(scope, !in_filter, text, symbol) &&
        !find_argument(scope->world->globals, SYMBOL_GLOBAL, 0, text, symbol) && near != NULL) {
        offer_names(scope, near);
    }
    return true;
}

static bool resolve(void *context, const Name *name, Symbol *symbol, Suggestion *near, Error *err) {
    const Resolution *resolution = context;
    const Schema *schema = &resolution->scope->world->schema;
    if (name->role == NAME_VALUE) {
        return resolve_value(resolution, name, symbol, near, err);
    }
    if (name->role == NAME_COMPONENT) {
        const Component *component = NULL;
        if (!schema_resolve(schema, name->text, &component, err)) {
            return false;
        }
        *symbol = (Symbol){.kind = SYMBOL_COMPONENT, .owner = component->id};
        return true;
    }
    const Field *field = NULL;
    FieldScope added = {.named = {name->within, name->within_count}};
    if (!schema_resolve_field(schema, &added, name->text, &field, err)) {
        return false;
    }
    *symbol = symbol_of_field(SYMBOL_FIELD, field);
    return true;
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
