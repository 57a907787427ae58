/* Tells the user how a batch goes: progress, each file's result, and the summary. */
#ifndef CUFLAC_CLI_REPORT_REPORT_H
#define CUFLAC_CLI_REPORT_REPORT_H

#include "cli/command.h"

/* Sums over the files that were done. */
struct figures {
    int64_t input_bytes, output_bytes, gpu_frames, cpu_frames;
    double seconds; /* of audio */
    bool verified;
};

struct report {
    struct command *command;
    int64_t operation;
    bool compares;
    const char *verb; /* for a file that is done */
    double started;
    uint64_t expected;      /* the files in the batch */
    bool sums_up;           /* it has a summary even for one file, which may have many outputs */
    uint64_t copied, moved; /* these are among the outcomes too */
    uint64_t orphans, pruned;
    uint64_t passed_over;         /* audio files that --mirror would have taken */
    bool found_audio, took_audio; /* in any shard */
    uint64_t last_failure;        /* a hash of its message, which all tracks of an image share */
    uint64_t outcomes[CUFLAC_OUTCOME_PLANNED + 1];
    struct figures done;
    int output_error; /* an errno, if standard output failed */
};

/* Sets the callbacks of the command's batch and context. The report must outlive their calls. */
void report_start(struct report *report, struct command *command);

/* A file or a folder that failed before the batch got it. */
void report_failure(struct report *report, const char *path, const char *message);

/* The same for a warning, which is a failure in a strict run. */
void report_warning(struct report *report, const char *path, const char *message);

/* A file that a walk does not take, which counts if it is audio. */
void report_passed_over(struct report *report, const char *path);

/* Prints the summary of a batch. Returns whether all went well. */
bool report_finish(struct report *report, cuflac_status status);

#endif
