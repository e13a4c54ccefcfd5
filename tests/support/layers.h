// A model to draw.
#pragma once

#include <stdbool.h>

// The text of `count` residual layers between a negate `in` and an abs `out`. Layer 3 has the dots
// `up3` and `down3` and ends in `sum3`; where `named`, it has the scope `layer_3`. All layers read
// `mask`, which is made in the middle of the first. The caller frees the text.
char *test_layers_text(int count, bool named);
