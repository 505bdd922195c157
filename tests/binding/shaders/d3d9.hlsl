// Direct3D 9, with row vectors.
float4x4 World, View, Projection, WorldInverseTranspose;
float3 LightDirection, CameraPosition;
float4 LightColor, AmbientLight, AmbientColor, DiffuseColor, SpecularColor;
float SpecularPower;

struct Varyings { float4 clip : POSITION; float3 place : TEXCOORD0; float3 facing : TEXCOORD1; };

Varyings Transform(float4 p : POSITION, float3 q : NORMAL) {
    Varyings o;
    float4 placed = mul(p, World);
    o.clip = mul(mul(placed, View), Projection);
    o.place = placed.xyz;
    o.facing = mul(q, (float3x3)WorldInverseTranspose);
    return o;
}

float4 Shade(float3 place : TEXCOORD0, float3 facing : TEXCOORD1) : COLOR {
    float3 n = normalize(facing), l = -normalize(LightDirection);
    float nl = saturate(dot(n, l));
    float s = nl > 0 ? pow(saturate(dot(n, normalize(l + normalize(CameraPosition - place)))), SpecularPower) : 0;
    return AmbientLight * AmbientColor + LightColor * (DiffuseColor * nl + SpecularColor * s);
}
