#version 330 core
// Colors a surface by which way it faces: sky from above, and earth from below.

in vec3 vNormal;

out vec4 fragColor;

void main() {
    float up = 0.5 + 0.5 * normalize(vNormal).y;
    fragColor = vec4(mix(vec3(0.3, 0.12, 0.02), vec3(0.6, 0.85, 1.0), up), 1.0);
}
