#version 130
// A sun given in world space and turned into view space, lit for each vertex.
#ifdef VERTEX
in vec3 coord;
in vec3 norm;
uniform mat4 m_model, m_view, m_proj;
uniform mat3 m_normal;
uniform vec3 to_sun_world;
out float diffuse, specular;

void main() {
  vec4 at = m_view * (m_model * vec4(coord, 1.0));
  vec3 n = normalize(m_normal * norm);
  vec3 l = normalize((m_view * vec4(to_sun_world, 0.0)).xyz);
  vec3 h = normalize(l - normalize(at.xyz));
  diffuse = max(0.0, dot(l, n));
  specular = diffuse <= 0.0 ? 0.0 : pow(max(0.0, dot(h, n)), 8.0);
  gl_Position = m_proj * at;
}
#endif

#ifdef FRAGMENT
in float diffuse, specular;
out vec4 pixel;

void main() {
  pixel = vec4(vec3(0.2, 0.5, 0.8) * (0.15 + diffuse) + vec3(0.3) * specular, 1.0);
}
#endif
