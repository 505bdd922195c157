#version 330 core
// Lines over a surface: its edges, or its normals, whose tips have u = 1.

#include "vertex.glsl"

uniform float lineLength;

void main() {
    vec4 viewPosition = viewFromObject * vec4(position, 1.0);
    if (lineLength > 0.0) viewPosition.xyz += normalize(normalMatrix * normal) * lineLength * uv.x;
    gl_Position = clipFromView * viewPosition;
}
