// srgb.glsl for a picture of bytes, where nothing passes 1. Its six calls of pow are a tenth of a
// software driver's frame. These minimax polynomials are within 0.002 of an 8-bit step.
vec3 decode(vec3 encoded) {
    vec3 x = encoded;
    vec3 high = 0.7379972 + x * (-0.4208642 + x * 0.1039301);
    vec3 middle = 0.4859096 + x * (0.8511028 + x * (-0.7942476 + x * high));
    vec3 curve = 0.0008528 + x * (0.0353292 + x * middle);
    return srgb ? mix(curve, encoded / 12.92, lessThan(encoded, vec3(0.04045))) : encoded;
}

vec3 encode(vec3 linear) {
    vec3 x = sqrt(sqrt(clamp(linear, 0.0, 1.0)));
    vec3 high = -0.5774932 + x * (0.2895402 - x * 0.0681491);
    vec3 curve = -0.06134 + x * (0.162024 + x * (1.2554115 + x * high));
    return srgb ? mix(curve, linear * 12.92, lessThan(linear, vec3(0.0031308))) : linear;
}
