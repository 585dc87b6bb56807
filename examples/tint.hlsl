// A texture times a colour. The file's name gives no stage, and its function is not called main.
//
//   tepui compile examples/tint.hlsl --stage frag --entry shade -S
[[vk::binding(0)]] cbuffer Material { float4 tint; };
[[vk::binding(1)]] Texture2D picture;
[[vk::binding(2)]] SamplerState smooth_sampler;

float4 shade(float2 uv : TEXCOORD0) : SV_Target { return picture.Sample(smooth_sampler, uv) * tint; }
