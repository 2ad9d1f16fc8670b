/* Matching named tensors to a model's inputs. */
#ifndef DRIVER_INPUTS_H
#define DRIVER_INPUTS_H

#include "driver/module.h"
#include "ir/interpret.h"

/* One tensor for each input, in order and aligned for its type. Fails for one that is missing, unknown, given
 * twice, or of the wrong type or shape. given may be NULL. */
TensorList inputs_bind(Context *cx, const ingot_module *module, const ingot_tensors *given);

#endif
