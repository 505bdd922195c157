#version 410 core
// A normal map with no tangents, behind a switch: the frame comes from derivatives.
#ifdef VERTEX
in vec3 in_position;
in vec3 in_normal;
in vec2 in_texcoord;
uniform mat4 model_view;
uniform mat4 projection;
uniform mat3 normal_matrix;
out vec3 view_position;
out vec3 view_normal;
out vec2 texcoord;

void main() {
    view_position = (model_view * vec4(in_position, 1.0)).xyz;
    view_normal = normal_matrix * in_normal;
    texcoord = in_texcoord;
    gl_Position = projection * vec4(view_position, 1.0);
}
#endif

#ifdef FRAGMENT
in vec3 view_position;
in vec3 view_normal;
in vec2 texcoord;
uniform sampler2D normal_texture;
uniform bool has_normal_texture;
uniform vec3 light_position_view;
uniform vec3 base_color;
out vec4 frag_color;

mat3 frame_at(vec3 n) {
    vec3 px = dFdx(view_position), py = dFdy(view_position);
    vec2 ux = dFdx(texcoord), uy = dFdy(texcoord);
    float area = ux.x * uy.y - uy.x * ux.y;
    vec3 along_u = (px * uy.y - py * ux.y) * sign(area);
    vec3 along_v = (py * ux.x - px * uy.x) * sign(area);
    if (area == 0.0) return mat3(vec3(0.0), vec3(0.0), n);
    vec3 t = normalize(along_u - n * dot(n, along_u));
    vec3 b = cross(n, t);
    if (dot(b, along_v) < 0.0) b = -b;
    return mat3(t, b, n);
}

void main() {
    vec3 normal = normalize(view_normal);
    if (has_normal_texture) {
        vec3 sampled = texture(normal_texture, texcoord).xyz * 2.0 - vec3(1.0);
        normal = normalize(frame_at(normal) * sampled);
    }
    vec3 to_light = normalize(light_position_view - view_position);
    frag_color = vec4(base_color * (0.1 + clamp(dot(normal, to_light), 0.0, 1.0)), 1.0);
}
#endif
