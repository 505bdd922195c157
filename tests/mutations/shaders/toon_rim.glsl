#version 330
// Bands and a rim under a headlight. The normal is moved in the fragment stage.
uniform mat4 mv;

#ifdef VERTEX
in vec3 pos;
in vec3 nor;
uniform mat4 p;
out vec3 e;
out vec3 o;

void main() {
  vec4 q = mv * vec4(pos, 1.);
  e = q.xyz;
  o = nor;
  gl_Position = p * q;
}
#endif

#ifdef FRAGMENT
in vec3 e;
in vec3 o;
out vec4 c;

void main() {
  vec3 n = normalize(transpose(inverse(mat3(mv))) * o);
  vec3 v = normalize(-e);
  vec3 l = normalize(vec3(.3, .6, 1.));
  float d = max(dot(n, l), 0.);
  float band = floor(d * 4.) / 4.;
  float rim = pow(1. - clamp(dot(n, v), 0., 1.), 3.);
  c = vec4(vec3(.9, .5, .2) * (.2 + .8 * band) + .4 * rim, 1.);
}
#endif
