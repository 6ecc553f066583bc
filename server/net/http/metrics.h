// `stats` and `list_worlds` in Prometheus's text format. Every number in their results is a metric,
// so a new one needs nothing here unless it is a counter.
#ifndef ECSD_NET_HTTP_METRICS_H
#define ECSD_NET_HTTP_METRICS_H

#include "server/net/http/exchange.h"

extern const Translation METRICS;

#endif
