// A View is the read that a subscription repeats: its selection and its fields, as the client wrote
// them. It is resolved anew for each snapshot, so it follows a restore or a change of schema as a
// `query` would. Subscriptions that ask for the same share one view, and so share its snapshots.
#ifndef ECSD_COMMAND_VIEW_H
#define ECSD_COMMAND_VIEW_H

#include "server/command/subject.h"
#include "server/watch/snapshot.h"

typedef struct View View;

// A table of a world's views, which holds none of them.
GHashTable *views_new(void);

// Finds or makes a view, which the caller then holds. Ids and the names of listed entities are
// resolved here, once.
bool view_ensure(Call *call, GHashTable *views, const SubjectArgs *subject, List fields,
                 View **view, Error *err);
void view_release(View *view);

// Gives the caller a hold on the view's rows in this world. If nothing that they depend on has
// changed since the last time, it is the same snapshot, and no row is read. A listed entity that is
// dead or pending is passed over.
bool view_capture(View *view, Host *host, World *world, Snapshot **snapshot, Error *err);

#endif
