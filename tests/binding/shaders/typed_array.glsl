#version 300 es
// A counted array in a block. A code, numbered its own way, says what kind each light is.
precision highp float;
#ifdef VERTEX
layout(location = 0) in vec3 position;
layout(location = 2) in vec3 normal;
uniform mat4 mvp, modelMatrix;
uniform mat3 normalMatrix;
out vec3 P, N;
void main() {
    P = (modelMatrix * vec4(position, 1.0)).xyz;
    N = normalMatrix * normal;
    gl_Position = mvp * vec4(position, 1.0);
}
#endif
#ifdef FRAGMENT
struct Falloff { float a, b, c; };
struct Source { int sort; vec3 place, axis, tint; float gain; Falloff falloff; vec2 edges; };
layout(std140) uniform Lighting { Source sources[4]; int total; vec3 sceneAmbient; };
uniform vec3 viewPos, matAmbient, matDiffuse, matSpecular;
uniform float shine;
in vec3 P, N;
out vec4 color;
vec3 shade(Source source, vec3 n, vec3 v) {
    vec3 l = -source.axis;
    float reach = 1.0;
    if (source.sort != 7) {
        float d = length(source.place - P);
        l = normalize(source.place - P);
        reach /= source.falloff.a + d * (source.falloff.b + d * source.falloff.c);
        if (source.sort == 3)
            reach *= clamp((dot(-l, source.axis) - source.edges.y) / (source.edges.x - source.edges.y), 0.0, 1.0);
    }
    float nl = dot(n, l);
    if (nl <= 0.0) return vec3(0.0);
    float s = pow(max(dot(n, normalize(l + v)), 0.0), shine);
    return source.tint * source.gain * reach * (matDiffuse * nl + matSpecular * s);
}
void main() {
    vec3 sum = sceneAmbient * matAmbient;
    for (int i = 0; i < total; ++i) sum += shade(sources[i], normalize(N), normalize(viewPos - P));
    color = vec4(sum, 1.0);
}
#endif
