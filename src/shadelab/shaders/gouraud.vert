#version 330 core
// Gouraud shading: Blinn-Phong lighting at each vertex, interpolated across the triangle.

#include "vertex.glsl"

// Only the fragment stage knows which side is seen, so both are lit.
out vec3 vAmbient;
out vec3 vFrontDiffuse;
out vec3 vFrontSpecular;
out vec3 vBackDiffuse;
out vec3 vBackSpecular;

#include "lights.glsl"

#include "blinn-phong.glsl"

void main() {
    vec4 viewPosition = viewFromObject * vec4(position, 1.0);
    vec3 n = normalize(normalMatrix * normal);
    gather(viewPosition.xyz, -n, vAmbient, vBackDiffuse, vBackSpecular);
    gather(viewPosition.xyz, n, vAmbient, vFrontDiffuse, vFrontSpecular);
    vUv = uv;
    vColor = color;
    gl_Position = clipFromView * viewPosition;
}
