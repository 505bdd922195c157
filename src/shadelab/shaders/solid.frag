#version 330 core
// One opaque color.

uniform vec3 solidColor;
out vec4 fragColor;

void main() {
    fragColor = vec4(solidColor, 1.0);
}
