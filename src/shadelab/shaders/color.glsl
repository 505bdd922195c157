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

// Light adds up in linear units, but color maps and screens are sRGB (IEC 61966-2-1).
vec3 decode(vec3 encoded) {
    vec3 curve = pow((max(encoded, 0.0) + 0.055) / 1.055, vec3(2.4));
    return srgb ? mix(curve, encoded / 12.92, step(encoded, vec3(0.04045))) : encoded;
}

vec3 encode(vec3 linear) {
    vec3 curve = 1.055 * pow(max(linear, 0.0), vec3(1.0 / 2.4)) - 0.055;
    return srgb ? mix(curve, linear * 12.92, step(linear, vec3(0.0031308))) : linear;
}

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
