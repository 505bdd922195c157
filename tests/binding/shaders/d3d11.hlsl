// Direct3D 11, with column vectors and constant buffers.
struct PointLight { float3 Position; float Range; float4 Ambient, Diffuse, Specular; float3 Att; };
cbuffer PerObject : register(b0) { float4x4 gWorld, gWorldInvTranspose, gWorldViewProj; float4 gKa, gKd, gKs; };
cbuffer PerFrame : register(b1) { PointLight gLight; float3 gEyePosW; };

struct VertexIn { float3 PosL : POSITION; float3 NormalL : NORMAL; };
struct VertexOut { float4 PosH : SV_Position; float3 PosW : POSITION; float3 NormalW : NORMAL; };

VertexOut VS(VertexIn vin) {
    VertexOut vout;
    vout.PosH = mul(gWorldViewProj, float4(vin.PosL, 1));
    vout.PosW = mul(gWorld, float4(vin.PosL, 1)).xyz;
    vout.NormalW = mul((float3x3)gWorldInvTranspose, vin.NormalL);
    return vout;
}

float4 PS(VertexOut pin) : SV_Target {
    float3 n = normalize(pin.NormalW), l = gLight.Position - pin.PosW;
    float d = length(l);
    l /= d;
    float4 sum = gLight.Ambient * gKa;
    float nl = dot(n, l);
    if (nl > 0 && d < gLight.Range) {
        float s = pow(max(dot(reflect(-l, n), normalize(gEyePosW - pin.PosW)), 0), gKs.w);
        sum += (gLight.Diffuse * gKd * nl + gLight.Specular * gKs * s) / dot(gLight.Att, float3(1, d, d * d));
    }
    return sum;
}
