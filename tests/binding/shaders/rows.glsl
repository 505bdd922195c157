#version 150
// Row vectors, a matrix that is never used, a sun along its rays, and loose colors.
#ifdef VERTEX
in vec4 pos;
in vec3 nrm;
uniform mat4 world, viewProj, worldInverseTranspose, previousView;
out Surface { vec3 place; vec3 facing; } o;
void main() {
    vec4 p = pos * world;
    o.place = p.xyz;
    o.facing = (vec4(nrm, 0.0) * worldInverseTranspose).xyz;
    gl_Position = p * viewProj;
}
#endif
#ifdef FRAGMENT
uniform vec3 sunDirection, eye;
uniform vec4 ambientColor, diffuseColor, specularColor;
uniform float power;
in Surface { vec3 place; vec3 facing; } i;
out vec4 result;
void main() {
    vec3 n = normalize(i.facing), h = normalize(normalize(eye - i.place) - sunDirection);
    float nl = clamp(-dot(n, sunDirection), 0.0, 1.0);
    result = ambientColor + diffuseColor * nl;
    if (nl > 0.0) result += specularColor * pow(max(dot(n, h), 0.0), power);
}
#endif
