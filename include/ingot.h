/* Ingot's public interface. */
#ifndef INGOT_H
#define INGOT_H

/* Each status is also the exit status of the command. */
typedef enum ingot_status {
    INGOT_OK = 0,
    INGOT_ERROR_MODEL = 1,   /* a bad model, input or file, or too little memory or disk */
    INGOT_ERROR_USAGE = 2,   /* a bad option or argument */
    INGOT_ERROR_INTERNAL = 3 /* a fault in Ingot */
} ingot_status;

typedef struct ingot_error {
    ingot_status status;
    char message[8192];
} ingot_error;

#endif
