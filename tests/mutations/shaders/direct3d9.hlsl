// Direct3D 9: row vectors and a point light.
float4x4 World;
float4x4 View;
float4x4 Projection;
float4x4 WorldInverseTranspose;
float3 LightPosition;
float3 CameraPosition;
float4 DiffuseColor;

struct VS_IN { float4 Position : POSITION0; float3 Normal : NORMAL0; };
struct VS_OUT { float4 Position : POSITION0; float3 Normal : TEXCOORD0; float3 Where : TEXCOORD1; };

VS_OUT VertexMain(VS_IN input)
{
    VS_OUT output;
    float4 worldPosition = mul(input.Position, World);
    output.Position = mul(mul(worldPosition, View), Projection);
    output.Normal = mul(input.Normal, (float3x3)WorldInverseTranspose);
    output.Where = worldPosition.xyz;
    return output;
}

float4 PixelMain(VS_OUT input) : COLOR0
{
    float3 n = normalize(input.Normal);
    float3 l = normalize(LightPosition - input.Where);
    float3 v = normalize(CameraPosition - input.Where);
    float3 r = reflect(-l, n);
    float diffuse = saturate(dot(n, l));
    float specular = diffuse > 0 ? pow(saturate(dot(r, v)), 10) : 0;
    return float4(DiffuseColor.rgb * (0.1 + diffuse) + 0.4 * specular, 1);
}
