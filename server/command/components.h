// What `unregister` and `alter_component` share.
#ifndef ECSD_COMMAND_COMPONENTS_H
#define ECSD_COMMAND_COMPONENTS_H

#include "server/store/world.h"

// Refuses a built-in component, and any while commands are staged.
bool component_check_changeable(const World *world, const Component *component, Error *err);

#endif
