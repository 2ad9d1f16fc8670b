/* The plan of a direct convolution, on which faster algorithms build. */
#ifndef CODEGEN_ROUTINE_CONVOLUTION_H
#define CODEGEN_ROUTINE_CONVOLUTION_H

#include "codegen/routine/planner.h"
#include "runtime/routine/routine.h"

/* A ConvolutionAxis, with expressions for what may be dynamic. */
typedef struct PlannedAxis {
    const Index *size, *extent, *before, *input_step, *result_step, *residual_step;
    int64_t taps, stride, dilation;
} PlannedAxis;

typedef struct ConvolutionPlan {
    const RoutineRequest *request;
    const Target *target;
    PlannedAxis axes[CONVOLUTION_AXIS_LIMIT];
    int rank;
    int64_t groups, inputs, outputs, taps;
    const Index *channel_step, *group_step;
    bool transposed;
    Method method;
    int64_t panel_columns, task_panels, task_pixels;
    double pixel_cost; /* in cycles */
} ConvolutionPlan;

/* An axis of one element. */
PlannedAxis planned_axis_unit(Context *cx);
bool planned_axis_is_pointwise(const PlannedAxis *axis);
/* The axes and channels, with no method yet. */
ConvolutionPlan convolution_describe(Context *cx, const RoutineRequest *request);
/* The members `rank` and `axes`. */
void convolution_add_axes(CallBuilder b, const ConvolutionPlan *plan);
/* Fills in a Convolution, and sets the call's scratch to what that needs. */
void convolution_add_fields(CallBuilder b, const ConvolutionPlan *plan);

/* Makes the call and returns true if Winograd's method should beat the direct plan. */
bool winograd_choose(Context *cx, const ConvolutionPlan *original, RoutineCall *call);

#endif
