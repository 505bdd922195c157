#version 330 core
// Hands the fragment stage a position and a tangent frame, all in world space.

in vec3 aPosition;
in vec3 aNormal;
in vec4 aTangent;  // w is -1 where the UVs are mirrored, and 1 elsewhere.
in vec2 aUv;

uniform mat4 model;
uniform mat4 viewProjection;
uniform mat3 normalMatrix;  // The inverse transpose of mat3(model).

out vec3 vPosition;
out vec3 vNormal;
out vec4 vTangent;
out vec2 vUv;

void main() {
    vPosition = (model * vec4(aPosition, 1.0)).xyz;
    vNormal = normalMatrix * aNormal;
    vTangent = vec4(mat3(model) * aTangent.xyz, aTangent.w);
    vUv = aUv;
    gl_Position = viewProjection * vec4(vPosition, 1.0);
}
