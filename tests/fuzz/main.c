// libFuzzer's entry points. Run from the top of the project:
//
//   build/fuzz/fuzzer --target=NAME [--sow=FOLDER] [libFuzzer's options] [folders or inputs]
//
// `--sow` first writes the target's seeds into a folder.
#include "server/base/check.h"
#include "tests/fuzz/mutate.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *donor,
                                 size_t donor_size, uint8_t *out, size_t max_size, unsigned seed);

static const Target *const TARGETS[] = {&TARGET_FRAMES,     &TARGET_HTTP,     &TARGET_MATCH,
                                        &TARGET_EXPRESSION, &TARGET_SNAPSHOT, &TARGET_LOG,
                                        &TARGET_SCENE};

static const Target *target;
static const char *seed_folder;

static const char *find_option(char **arguments, const char *prefix) {
    for (; *arguments != NULL; arguments++) {
        if (g_str_has_prefix(*arguments, prefix)) {
            return *arguments + strlen(prefix);
        }
    }
    return NULL;
}

void plant(Text seed) {
    static unsigned count;
    g_autofree char *path = g_strdup_printf("%s/%u", seed_folder, count++);
    CHECK(g_file_set_contents_full(path, seed.data, (gssize)seed.size, 0, 0644, NULL));
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc;
    const char *name = find_option(*argv, "--target=");
    for (size_t i = 0; i < G_N_ELEMENTS(TARGETS); i++) {
        target = g_strcmp0(name, TARGETS[i]->name) == 0 ? TARGETS[i] : target;
    }
    if (target == NULL) {
        g_printerr("give --target=NAME, with a name from scripts/make/fuzz.mk\n");
        exit(2);
    }
    seed_folder = find_option(*argv, "--sow=");
    if (seed_folder != NULL) {
        target->sow();
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Rig rig;
    rig_open(&rig);
    target->run(&rig, (Text){(const char *)data, size});
    rig_close(&rig);
    return 0;
}

// Returns the size of the result, or 0 if there is none that fits.
static size_t mutate_into(uint8_t *out, size_t max_size, Text input, Text donor, unsigned seed) {
    Writer result = writer_new();
    if (target->form != FORM_BYTES) {
        mutate_structure(target->form, input, donor, seed, &result);
    } else if (input.size > 0 && donor.size > 0) {
        // The start of one and the end of the other.
        size_t cut = seed / 256 % donor.size;
        pack_encoded(&result, (Text){input.data, seed % 2 ? input.size : cut % input.size});
        pack_encoded(&result, (Text){donor.data + cut, donor.size - cut});
    }
    Text text = writer_text(&result);
    size_t size = text.size <= max_size ? text.size : 0;
    if (size > 0) {
        memcpy(out, text.data, size);
    }
    writer_free(&result);
    return size;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    Text input = {(const char *)data, size};
    bool keeps_form = target->form != FORM_BYTES && seed % 8 != 0;
    size_t mutated = keeps_form ? mutate_into(data, max_size, input, input, seed) : 0;
    return mutated > 0 ? mutated : LLVMFuzzerMutate(data, size, max_size);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *donor,
                                 size_t donor_size, uint8_t *out, size_t max_size, unsigned seed) {
    // Splicing is too coarse to be half of all mutations, which is how often libFuzzer asks.
    if (target->form == FORM_BYTES && seed / 2 % 8 != 0) {
        return 0;
    }
    return mutate_into(out, max_size, (Text){(const char *)data, size},
                       (Text){(const char *)donor, donor_size}, seed);
}
