#version 330 core
// ../bumpy.frag, with one fault.

in vec3 vPosition;
in vec3 vNormal;
in vec4 vTangent;
in vec2 vUv;

uniform sampler2D normalMap;
uniform vec3 lightPosition;
uniform vec3 ambientLight;
uniform vec3 diffuseColor;

out vec4 fragColor;

void main() {
    vec3 n = normalize(vNormal);
    vec3 t = normalize(vTangent.xyz);
    vec3 b = cross(n, t) * vTangent.w;
    vec3 bump = texture(normalMap, vUv).xyz;  // Wrong.
    vec3 bumped = normalize(mat3(t, b, n) * bump);
    vec3 l = normalize(lightPosition - vPosition);
    fragColor = vec4(diffuseColor * (ambientLight + max(dot(bumped, l), 0.0)), 1.0);
}
