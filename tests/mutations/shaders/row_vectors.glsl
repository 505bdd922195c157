#version 330 core
// Row vectors, nested structs, a sun and textures.
#ifdef VERTEX
layout(location = 0) in vec3 aPosition;
layout(location = 1) in vec2 aTexCoord;
layout(location = 2) in vec3 aNormal;
uniform mat4 model;
uniform mat4 view;
uniform mat4 projection;
out vec3 worldPos;
out vec3 worldNormal;
out vec2 texCoord;

void main(void)
{
    gl_Position = vec4(aPosition, 1.0) * model * view * projection;
    worldPos = (vec4(aPosition, 1.0) * model).xyz;
    worldNormal = aNormal * mat3(transpose(inverse(model)));
    texCoord = aTexCoord;
}
#endif

#ifdef FRAGMENT
struct BaseLight { vec3 Color; float Ambient; };
struct Sun { BaseLight Base; vec3 Direction; };
struct Material { sampler2D diffuse; sampler2D specular; };
in vec3 worldPos;
in vec3 worldNormal;
in vec2 texCoord;
uniform Sun gSun;
uniform Material material;
uniform vec3 gEyeWorldPos;
out vec4 outputColor;

vec3 Illuminate(BaseLight base, vec3 rays, vec3 normal)
{
    vec3 albedo = texture(material.diffuse, texCoord).rgb;
    vec3 sum = albedo * base.Ambient;
    float facing = dot(normal, -rays);
    if (facing > 0.0) {
        sum += albedo * facing;
        vec3 toEye = normalize(gEyeWorldPos - worldPos);
        vec3 bounce = reflect(rays, normal);
        float aim = dot(toEye, bounce);
        if (aim > 0.0) sum += texture(material.specular, texCoord).rgb * pow(aim, 18.0);
    }
    return base.Color * sum;
}

void main()
{
    outputColor = vec4(Illuminate(gSun.Base, normalize(gSun.Direction), normalize(worldNormal)), 1.0);
}
#endif
