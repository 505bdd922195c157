#version 330 core
// Light from the sky alone: the color follows the normal's height in the world.
#ifdef VERTEX
layout(location = 0) in vec3 point;
layout(location = 1) in vec3 facing;
uniform mat4 world, camera;
out float height;

void main() {
    vec3 turned = transpose(inverse(mat3(world))) * facing;
    height = normalize(turned).y;
    gl_Position = camera * (world * vec4(point, 1.0));
}
#endif

#ifdef FRAGMENT
in float height;
out vec4 color;

void main() {
    color = vec4(mix(vec3(0.2, 0.15, 0.1), vec3(0.6, 0.8, 1.0), height * 0.5 + 0.5), 1.0);
}
#endif
