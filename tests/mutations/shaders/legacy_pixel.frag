varying vec3 N;
varying vec3 v;

void main(void)
{
	vec3 n = normalize(N);
	vec3 L = normalize(gl_LightSource[0].position.xyz - v);
	vec3 E = normalize(-v);
	vec3 R = -reflect(L, n);
	float d = max(dot(n, L), 0.0);
	vec4 Idiff = gl_FrontLightProduct[0].diffuse * d;
	vec4 Ispec = vec4(0.0);
	if (d > 0.0) Ispec = gl_FrontLightProduct[0].specular * pow(max(dot(R, E), 0.0), 8.0);
	vec4 sum = gl_FrontLightProduct[0].ambient + Idiff + Ispec;
	gl_FragColor = vec4(sum.rgb, 1.0);
}
