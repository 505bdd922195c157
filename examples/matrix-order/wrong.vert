#version 330 core
// ../lit.vert, with one fault.

in vec3 aPosition;
in vec3 aNormal;

uniform mat4 model;
uniform mat4 viewProjection;
uniform mat3 normalMatrix;  // The inverse transpose of mat3(model).

out vec3 vPosition;
out vec3 vNormal;

void main() {
    vPosition = (model * vec4(aPosition, 1.0)).xyz;
    vNormal = normalMatrix * aNormal;
    gl_Position = model * viewProjection * vec4(aPosition, 1.0);  // Wrong.
}
