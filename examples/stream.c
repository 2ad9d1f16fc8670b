/* Streams frames through a model with state, as an audio callback would: in static memory, with no
 * allocation, lock or system call.
 *
 *     ingot compile gate.relay -o gate.a
 *     cc -I. stream.c gate.a -lm -o stream
 */
#include "gate.h"

#include <math.h>
#include <stdio.h>

enum { FRAME = 128, FRAMES = 12 };

static char memory[gate_CONTEXT_SIZE];

int main(void)
{
    gate_context *context = gate_create_in(memory, sizeof memory, NULL);
    if (!context) {
        fprintf(stderr, "%s\n", gate_error(NULL));
        return 1;
    }

    float level = 0;
    for (int number = 0; number < FRAMES; number++) {
        /* A faint tone that is loud for a while. */
        float frame[FRAME];
        for (int i = 0; i < FRAME; i++)
            frame[i] = (number >= 3 && number < 6 ? 0.8f : 0.05f) * cosf((float)i / 4);

        /* Both the frame and the state are updated in place. */
        if (gate_call(context, frame, &level, frame, &level) != gate_OK) {
            fprintf(stderr, "%s\n", gate_error(context));
            return 1;
        }
        printf("frame %2d: level %.3f, first sample %.3f\n", number, level, frame[0]);
    }
    return 0;
}
