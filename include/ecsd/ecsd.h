// libecsd, the C client of ecsd. This header includes all the others.
#ifndef ECSD_ECSD_H
#define ECSD_ECSD_H

#include "ecsd/client.h"  // connections, errors, pipelines and notifications
#include "ecsd/query.h"   // reading columns
#include "ecsd/request.h" // calling any method
#include "ecsd/types.h"   // ids, dtypes and error codes
#include "ecsd/value.h"   // looking into results
#include "ecsd/watch.h"   // subscriptions and observers
#include "ecsd/world.h"   // typed calls that change a world

#endif
