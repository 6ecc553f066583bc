#include "server/store/ancestry.h"

typedef uint32_t NodeId; // an entity's number plus one; 0 is none

enum {
    ABOVE,
    BELOW,
};

typedef struct Node {
    NodeId sides[2]; // the parts of its path that are above it and below it
    NodeId up;       // in its splay tree; from that tree's root, the node that the path hangs from
} Node;

typedef struct Forest {
    Pool *pool;
    Paged *nodes;
} Forest;

static Node *node_at(Forest forest, NodeId id) {
    return PAGED_WRITE(Node, forest.pool, forest.nodes, id, NULL);
}

static bool is_splay_root(Forest forest, NodeId id) {
    const Node *up = node_at(forest, node_at(forest, id)->up);
    return up->sides[ABOVE] != id && up->sides[BELOW] != id;
}

static int side_of(Forest forest, NodeId id) {
    return node_at(forest, node_at(forest, id)->up)->sides[BELOW] == id;
}

static void rotate_up(Forest forest, NodeId id) {
    Node *node = node_at(forest, id);
    NodeId parent_id = node->up;
    Node *parent = node_at(forest, parent_id);
    int side = side_of(forest, id);
    if (!is_splay_root(forest, parent_id)) {
        node_at(forest, parent->up)->sides[side_of(forest, parent_id)] = id;
    }
    node->up = parent->up;
    parent->sides[side] = node->sides[!side];
    if (parent->sides[side] != 0) {
        node_at(forest, parent->sides[side])->up = parent_id;
    }
    node->sides[!side] = parent_id;
    parent->up = id;
}

static void splay(Forest forest, NodeId id) {
    while (!is_splay_root(forest, id)) {
        NodeId parent = node_at(forest, id)->up;
        if (!is_splay_root(forest, parent)) {
            rotate_up(forest, side_of(forest, id) == side_of(forest, parent) ? parent : id);
        }
        rotate_up(forest, id);
    }
}

// Makes the path from the top of the tree to this node one splay tree, with the node at its root.
static void expose(Forest forest, NodeId id) {
    for (NodeId below = 0, at = id; at != 0; below = at, at = node_at(forest, at)->up) {
        splay(forest, at);
        node_at(forest, at)->sides[BELOW] = below;
    }
    splay(forest, id);
}

void ancestry_start_with(Pool *pool, Ancestry *ancestry, uint32_t child, uint32_t parent) {
    node_at((Forest){pool, &ancestry->nodes}, child + 1)->up = parent + 1;
}

void ancestry_link(Pool *pool, Ancestry *ancestry, uint32_t child, uint32_t parent) {
    Forest forest = {pool, &ancestry->nodes};
    expose(forest, child + 1);
    expose(forest, parent + 1);
    ancestry_start_with(pool, ancestry, child, parent);
}

void ancestry_cut(Pool *pool, Ancestry *ancestry, uint32_t child) {
    Forest forest = {pool, &ancestry->nodes};
    expose(forest, child + 1);
    Node *node = node_at(forest, child + 1);
    node_at(forest, node->sides[ABOVE])->up = 0;
    node->sides[ABOVE] = 0;
}

bool ancestry_is_above(Pool *pool, Ancestry *ancestry, uint32_t upper, uint32_t lower) {
    Forest forest = {pool, &ancestry->nodes};
    expose(forest, lower + 1);
    splay(forest, upper + 1);
    return !is_splay_root(forest, lower + 1);
}
