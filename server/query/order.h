// Sorting a selection by an expression.
#ifndef ECSD_QUERY_ORDER_H
#define ECSD_QUERY_ORDER_H

#include "server/query/scope.h"

// Replaces a selection by its first `wanted` rows in the order of a key. Equal keys keep their
// rows' order. In either direction, rows whose key is NaN or that lack its fields come last. Memory
// grows with `wanted`, not with the selection.
bool order_rows(Scope *scope, Text key, bool descending, size_t wanted, Selection *selection,
                Error *err);

#endif
