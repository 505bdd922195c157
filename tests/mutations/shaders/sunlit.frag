#version 330 core
in vec3 N;
out vec4 o;
vec3 sun = normalize(vec3(1.0, 2.0, 3.0));
void main() {
  float i = dot(normalize(N), sun);
  if (i > 0.9) o = vec4(1, .5, .5, 1);
  else if (i > 0.5) o = vec4(.6, .3, .3, 1);
  else if (i > 0.2) o = vec4(.4, .2, .2, 1);
  else o = vec4(.2, .1, .1, 1);
}
