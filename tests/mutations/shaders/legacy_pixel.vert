// OpenGL 2.0, on fixed-function state.
varying vec3 N;
varying vec3 v;

void main(void)
{
	v = vec3(gl_ModelViewMatrix * gl_Vertex);
	N = normalize(gl_NormalMatrix * gl_Normal);
	gl_Position = ftransform();
}
