#version 430 core
// Cook-Torrance with GGX, tone mapping and gamma.
#ifdef VERTEX
layout(location = 0) in vec3 a_Position;
layout(location = 1) in vec3 a_Normal;
uniform mat4 u_ViewProjection;
uniform mat4 u_Transform;
out vec3 v_WorldPosition;
out vec3 v_Normal;

void main()
{
	v_WorldPosition = vec3(u_Transform * vec4(a_Position, 1.0));
	v_Normal = (transpose(inverse(u_Transform)) * vec4(a_Normal, 1.0)).xyz;
	gl_Position = u_ViewProjection * vec4(v_WorldPosition, 1.0);
}
#endif

#ifdef FRAGMENT
const float PI = 3.14159265;
in vec3 v_WorldPosition;
in vec3 v_Normal;
uniform vec3 u_CameraPosition;
uniform vec3 u_LightPositions[2];
uniform vec3 u_LightColors[2];
uniform vec3 u_Albedo;
uniform float u_Metallic;
uniform float u_Roughness;
out vec4 o_Color;

float Distribution(float NoH, float a)
{
	float d = NoH * NoH * (a * a - 1.0) + 1.0;
	return a * a / (PI * d * d);
}

float Masking(float cosine, float k) { return cosine / (cosine * (1.0 - k) + k); }

vec3 Fresnel(float VoH, vec3 F0)
{
	return F0 + (1.0 - F0) * pow(clamp(1.0 - VoH, 0.0, 1.0), 5.0);
}

void main()
{
	vec3 N = normalize(v_Normal);
	vec3 V = normalize(u_CameraPosition - v_WorldPosition);
	vec3 F0 = mix(vec3(0.04), u_Albedo, u_Metallic);
	float alpha = max(u_Roughness * u_Roughness, 0.01);
	vec3 Lo = vec3(0.0);
	for (int i = 0; i < 2; i++)
	{
		vec3 L = normalize(u_LightPositions[i] - v_WorldPosition);
		vec3 H = normalize(V + L);
		float NoL = max(dot(N, L), 0.0);
		float NoV = max(dot(N, V), 0.0);
		vec3 F = Fresnel(max(dot(V, H), 0.0), F0);
		float G = Masking(NoL, alpha / 2.0) * Masking(NoV, alpha / 2.0);
		vec3 specular = Distribution(max(dot(N, H), 0.0), alpha) * G * F / (4.0 * NoV * NoL + 0.0001);
		vec3 diffuse = (1.0 - F) * (1.0 - u_Metallic) * u_Albedo / PI;
		Lo += (diffuse + specular) * u_LightColors[i] * NoL;
	}
	vec3 color = 0.03 * u_Albedo + Lo;
	o_Color = vec4(pow(color / (color + 1.0), vec3(1.0 / 2.2)), 1.0);
}
#endif
