#version 330 core
// A normal map, carried to world space by a TBN matrix.
#ifdef VERTEX
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(location = 3) in vec4 tangent;
uniform mat4 uModel, uView, uProjection;
out vec3 vPosition;
out vec2 vUv;
out mat3 vTBN;

void main() {
    vec3 N = normalize(transpose(inverse(mat3(uModel))) * normal);
    vec3 T = normalize(mat3(uModel) * tangent.xyz);
    vec3 B = cross(N, T) * tangent.w;
    vTBN = mat3(T, B, N);
    vUv = uv;
    vPosition = (uModel * vec4(position, 1.0)).xyz;
    gl_Position = uProjection * (uView * vec4(vPosition, 1.0));
}
#endif

#ifdef FRAGMENT
in vec3 vPosition;
in vec2 vUv;
in mat3 vTBN;
uniform sampler2D uAlbedo;
uniform sampler2D uNormalMap;
uniform vec3 uLightPosition;
out vec4 fragColor;

void main() {
    vec3 texel = texture(uNormalMap, vUv).rgb;
    vec3 bump = texel * 2.0 - 1.0;
    vec3 n = normalize(vTBN * bump);
    vec3 l = normalize(uLightPosition - vPosition);
    float lambert = max(0.0, dot(n, l));
    fragColor = vec4(texture(uAlbedo, vUv).rgb * (0.08 + lambert), 1.0);
}
#endif
