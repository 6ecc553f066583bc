// The bulk rows in EnTT, with its range functions and reserved storage. `entt WORK COUNT` prints
// the median nanoseconds for each entity touched or, for `memory`, resident bytes for each entity.
#include <entt/entity/registry.hpp>

#include <cstdio>
#include <map>
#include <string>
#include <unistd.h>
#include <vector>

#include "tests/bench/support/measure.h"

namespace {

struct Position {
    Vector value;
};
struct Velocity {
    Vector value;
};
struct Health {
    int32_t hp;
};
struct Marked {};

struct World {
    const Scene &scene;
    entt::registry registry;
    std::vector<entt::entity> ids, picked;

    explicit World(const Scene &values) : scene(values), ids(values.count) {
    }

    template <typename Component> void insert(const void *values) {
        registry.storage<Component>().reserve(scene.count);
        registry.insert<Component>(ids.begin(), ids.end(), static_cast<const Component *>(values));
    }

    void spawn() {
        registry.storage<entt::entity>().reserve(scene.count);
        registry.create(ids.begin(), ids.end());
        insert<Position>(scene.positions);
        insert<Velocity>(scene.velocities);
        insert<Health>(scene.health);
    }

    void populate() {
        spawn();
        for (size_t i = 0; i < scene.pick_count; i++) {
            picked.push_back(ids[scene.picks[i]]);
        }
    }
};

template <typename Work> double time_each(size_t count, Work work) {
    double start = now_ns();
    work();
    return (now_ns() - start) / static_cast<double>(count);
}

double spawn(World &world) {
    double each = time_each(world.scene.count, [&] { world.spawn(); });
    EXPECT(world.registry.get<Health>(world.ids.back()).hp ==
           world.scene.health[world.scene.count - 1]);
    return each;
}

double tag_some(World &world) {
    world.populate();
    double each = time_each(world.picked.size(), [&] {
        world.registry.insert<Marked>(world.picked.begin(), world.picked.end());
    });
    EXPECT(world.registry.view<Marked>().size() == world.picked.size());
    return each;
}

double tag_all(World &world) {
    world.populate();
    double each = time_each(world.scene.count, [&] {
        auto view = world.registry.view<Position>();
        world.registry.storage<Marked>().reserve(view.size());
        world.registry.insert<Marked>(view.begin(), view.end());
    });
    EXPECT(world.registry.view<Marked>().size() == world.scene.count);
    return each;
}

double despawn_some(World &world) {
    world.populate();
    double each = time_each(world.picked.size(), [&] {
        world.registry.destroy(world.picked.begin(), world.picked.end());
    });
    EXPECT(world.registry.view<Position>().size() == world.scene.count - world.picked.size());
    return each;
}

double spawn_singly(World &world) {
    const Scene &scene = world.scene;
    double each = time_each(scene.count, [&] {
        for (size_t i = 0; i < scene.count; i++) {
            entt::entity entity = world.registry.create();
            world.registry.emplace<Position>(entity, scene.positions[i]);
            world.registry.emplace<Velocity>(entity, scene.velocities[i]);
            world.registry.emplace<Health>(entity, scene.health[i]);
        }
    });
    EXPECT(world.registry.view<Health>().size() == scene.count);
    return each;
}

double despawn_all(World &world) {
    world.spawn();
    double each = time_each(world.ids.size(),
                            [&] { world.registry.destroy(world.ids.begin(), world.ids.end()); });
    EXPECT(world.registry.view<Position>().size() == 0);
    return each;
}

double read_some(World &world) {
    world.populate();
    std::vector<Vector> read(world.picked.size());
    double each = time_each(read.size(), [&] {
        const auto &positions = world.registry.storage<Position>();
        for (size_t i = 0; i < read.size(); i++) {
            read[i] = positions.get(world.picked[i]).value;
        }
    });
    EXPECT(scene_has_picked_positions(&world.scene, read.data()));
    return each;
}

double memory(World &world) {
    double before = resident_bytes(getpid());
    world.spawn();
    return (resident_bytes(getpid()) - before) / static_cast<double>(world.scene.count);
}

} // namespace

int main(int argc, char **argv) {
    const std::map<std::string, double (*)(World &)> works = {
        {"spawn", spawn},
        {"tag_some", tag_some},
        {"tag_all", tag_all},
        {"read_some", read_some},
        {"despawn_some", despawn_some},
        {"memory", memory},
        {"spawn_singly", spawn_singly},
        {"despawn_all", despawn_all},
    };
    EXPECT(argc == 3 && works.count(argv[1]));
    auto work = works.at(argv[1]);
    Scene scene = scene_make(std::stoul(argv[2]));
    std::vector<double> samples(work == memory ? 1 : rounds_for(scene.count));
    for (double &sample : samples) {
        World world(scene);
        sample = work(world);
    }
    std::printf("%g\n", median(samples.data(), samples.size()));
    scene_free(&scene);
}
