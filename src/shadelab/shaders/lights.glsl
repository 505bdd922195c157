// ---- The lights and the eye, in view space ----

#define MAX_LIGHTS 8

const int DIRECTIONAL = 0;
const int SPOT = 2;

uniform int lightCount;
uniform int lightType[MAX_LIGHTS];
uniform vec3 lightPosition[MAX_LIGHTS];
uniform vec3 lightDirection[MAX_LIGHTS];    // Along the rays, and of length 1.
uniform vec3 lightColor[MAX_LIGHTS];
uniform float lightIntensity[MAX_LIGHTS];
uniform float lightAmbient[MAX_LIGHTS];
uniform vec3 lightAttenuation[MAX_LIGHTS];  // Constant, linear, quadratic.
uniform vec2 lightCone[MAX_LIGHTS];         // Cosines of the inner and outer half-angles.
uniform bool orthographic;
#pragma shadelab bind lightCount light_count
#pragma shadelab bind lightType light_type
#pragma shadelab bind lightPosition light_position view
#pragma shadelab bind lightDirection light_direction view
#pragma shadelab bind lightColor light_color
#pragma shadelab bind lightIntensity light_intensity
#pragma shadelab bind lightAmbient light_ambient
#pragma shadelab bind lightAttenuation light_attenuation
#pragma shadelab bind lightCone light_cone
#pragma shadelab bind orthographic orthographic

// The eye is the origin of view space; an orthographic one is infinitely far along +Z.
vec3 toEye(vec3 p) {
    return orthographic ? vec3(0.0, 0.0, 1.0) : normalize(-p);
}

vec3 toLight(int i, vec3 p) {
    return lightType[i] == DIRECTIONAL ? -lightDirection[i] : normalize(lightPosition[i] - p);
}

float distanceFalloff(vec3 attenuation, float d) {
    return 1.0 / (attenuation.x + attenuation.y * d + attenuation.z * d * d);
}

// 1 inside the inner cone and 0 outside the outer. The epsilon allows a hard edge.
float coneFalloff(vec2 cone, float cosine) {
    return clamp((cosine - cone.y) / max(cone.x - cone.y, 1e-6), 0.0, 1.0);
}

// The light that arrives at p, where l points to the light.
vec3 incoming(int i, vec3 p, vec3 l) {
    float falloff = 1.0;
    if (lightType[i] != DIRECTIONAL) {
        falloff = distanceFalloff(lightAttenuation[i], distance(lightPosition[i], p));
    }
    if (lightType[i] == SPOT) {
        falloff *= coneFalloff(lightCone[i], dot(-l, lightDirection[i]));
    }
    return lightColor[i] * lightIntensity[i] * falloff;
}
