// ---- Color: maps in, the picture out ----

#define DIFFUSE_MAP 1
#define VERTEX_COLORS 1
#define ALPHA 1  // 0: the material is opaque.

in vec2 vUv;
in vec4 vColor;
out vec4 fragColor;

uniform sampler2D diffuseMap;
uniform sampler2D opacityMap;
uniform float opacity;
uniform float alphaCutoff;
uniform bool srgb;
#pragma shadelab bind diffuseMap diffuse_map
#pragma shadelab bind opacityMap opacity_map
#pragma shadelab bind opacity material_opacity
#pragma shadelab bind alphaCutoff alpha_cutoff
#pragma shadelab bind srgb srgb

#include "srgb.glsl"

// The diffuse map times the vertex color. What the material cuts out is discarded.
vec4 baseColor() {
    vec4 base = vec4(1.0);
#if DIFFUSE_MAP
    vec4 texel = texture(diffuseMap, vUv);
    base = vec4(decode(texel.rgb), texel.a);
#endif
#if VERTEX_COLORS
    base *= vColor;
#endif
#if ALPHA
    base.a *= opacity * texture(opacityMap, vUv).r;
    if (base.a < alphaCutoff) discard;
    return base;
#else
    return vec4(base.rgb, 1.0);
#endif
}
