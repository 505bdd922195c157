#version 330 core
// Three matrices, world space, and a light with a color for each term.
#ifdef VERTEX
in vec3 inPosition;
in vec3 inNormal;
uniform mat4 model, view, projection;
out vec3 P, N;
void main() {
    P = (model * vec4(inPosition, 1.0)).xyz;
    N = transpose(inverse(mat3(model))) * inNormal;
    gl_Position = projection * view * vec4(P, 1.0);
}
#endif
#ifdef FRAGMENT
struct Lamp { vec3 position, ambient, diffuse, specular; float k0, k1, k2; };
struct Surface { vec3 ambient, diffuse, specular; float shininess; };
uniform Lamp lamp;
uniform Surface surface;
uniform vec3 cameraPosition;
in vec3 P, N;
out vec4 color;
void main() {
    vec3 n = normalize(N), l = normalize(lamp.position - P), v = normalize(cameraPosition - P);
    float d = distance(lamp.position, P), nl = max(dot(n, l), 0.0);
    float s = nl > 0.0 ? pow(max(dot(n, normalize(l + v)), 0.0), surface.shininess) : 0.0;
    vec3 lit = lamp.diffuse * surface.diffuse * nl + lamp.specular * surface.specular * s;
    color = vec4(lamp.ambient * surface.ambient + lit / (lamp.k0 + lamp.k1 * d + lamp.k2 * d * d), 1.0);
}
#endif
