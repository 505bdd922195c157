#version 330 core
// The metallic-roughness model, as in appendix B of the glTF 2.0 specification.
// Its BRDF is multiplied by pi here, so that white paint facing a light of intensity 1 is white.

#include "color.glsl"

#include "normal.glsl"

#include "lights.glsl"

// ---- Reflection ----

// Trowbridge-Reitz (GGX): how many microfacets face along h.
float distribution(float nh, float alpha) {
    float a2 = alpha * alpha;
    float d = nh * nh * (a2 - 1.0) + 1.0;
    return a2 / (d * d);
}

// Height-correlated Smith: how many of them are both lit and seen, over 4 (n.l) (n.v).
float visibility(float nl, float nv, float alpha) {
    float a2 = alpha * alpha;
    float shadowing = nv * sqrt(nl * nl * (1.0 - a2) + a2);
    float masking = nl * sqrt(nv * nv * (1.0 - a2) + a2);
    return 0.5 / (shadowing + masking);
}

// Schlick: everything is a mirror at a grazing angle.
vec3 fresnel(vec3 f0, float cosine) {
    return f0 + (1.0 - f0) * pow(clamp(1.0 - cosine, 0.0, 1.0), 5.0);
}

// Ambient light comes evenly from all round, so a metal mirrors it and is never black.
// Roughness dulls the bright rim.
vec3 ambientReflectance(vec3 f0, float nv, float roughness) {
    return mix(fresnel(f0, nv), f0, roughness);
}

// ---- The material ----

#define METALLIC_ROUGHNESS_MAP 1
#define OCCLUSION_MAP 1
#define EMISSIVE_MAP 1

const vec3 DIELECTRIC_F0 = vec3(0.04);  // An index of refraction of 1.5.
const float MIN_ROUGHNESS = 0.06;       // Smoother, and float32 loses a point light's highlight.

uniform vec3 baseColorFactor;
uniform float metallicFactor;
uniform float roughnessFactor;
uniform float occlusionStrength;
uniform vec3 emissive;
uniform sampler2D metallicRoughnessMap;
uniform sampler2D occlusionMap;
uniform sampler2D emissiveMap;
#pragma shadelab bind baseColorFactor material_diffuse
#pragma shadelab bind metallicFactor material_metallic
#pragma shadelab bind roughnessFactor material_roughness
#pragma shadelab bind occlusionStrength occlusion_strength
#pragma shadelab bind emissive material_emissive
#pragma shadelab bind metallicRoughnessMap metallic_roughness_map
#pragma shadelab bind occlusionMap occlusion_map
#pragma shadelab bind emissiveMap emissive_map

#include "terms.glsl"

void main() {
    vec4 base = baseColor();
    vec3 albedo = baseColorFactor * base.rgb;
    float metallic = metallicFactor;
    float roughness = roughnessFactor;
    float occlusion = 1.0;
    vec3 emitted = emissive;
#if METALLIC_ROUGHNESS_MAP
    vec4 texel = texture(metallicRoughnessMap, vUv);
    roughness *= texel.g;
    metallic *= texel.b;
#endif
#if OCCLUSION_MAP
    occlusion = mix(1.0, texture(occlusionMap, vUv).r, occlusionStrength);
#endif
#if EMISSIVE_MAP
    emitted *= decode(texture(emissiveMap, vUv).rgb);
#endif
    roughness = clamp(roughness, MIN_ROUGHNESS, 1.0);
    float alpha = roughness * roughness;
    vec3 f0 = mix(DIELECTRIC_F0, albedo, metallic);
    vec3 paint = albedo * (1.0 - metallic);

    vec3 n = surfaceNormal();
    vec3 v = toEye(vPosition);
    float nv = max(dot(n, v), 1e-4);  // A shading normal can lean past the silhouette.
    vec3 ambient = vec3(0.0), diffuse = vec3(0.0), specular = vec3(0.0);
    for (int i = 0; i < MAX_LIGHTS; i++) {
        if (i < lightCount) {
            vec3 l = toLight(i, vPosition);
            float nl = max(dot(n, l), 0.0);
            ambient += lightColor[i] * lightAmbient[i];
            if (nl > 0.0) {
                vec3 h = normalize(l + v);
                float nh = clamp(dot(n, h), 0.0, 1.0);
                float vh = max(dot(v, h), 0.0);
                vec3 light = incoming(i, vPosition, l) * nl;
                float lobe = distribution(nh, alpha) * visibility(nl, nv, alpha);
                diffuse += light * paint * (1.0 - fresnel(DIELECTRIC_F0, vh));
                specular += light * lobe * fresnel(f0, vh);
            }
        }
    }
    ambient *= occlusion * (paint * (1.0 - DIELECTRIC_F0) + ambientReflectance(f0, nv, roughness));
    fragColor = vec4(encode(sumOfTerms(ambient, diffuse, specular, emitted)), base.a);
}
