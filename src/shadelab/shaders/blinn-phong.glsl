// ---- Reflection ----

uniform float shininess;
#pragma shadelab bind shininess material_shininess

// Blinn (1977): brightest where the normal lies halfway between the light and the eye.
// The floor keeps clear of pow(0, 0), which GLSL leaves undefined.
float highlight(vec3 n, vec3 l, vec3 v) {
    vec3 h = normalize(l + v);
    return pow(max(dot(n, h), 1e-30), shininess);
}

#include "gather.glsl"
