# An image that stands in for SageMaker's built-in XGBoost. docs/sagemaker.md says how to use it.
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo install --locked --path cli --root /usr/local

FROM debian:bookworm-slim
# The Vulkan loader, and what NVIDIA's driver needs beside it. Without a GPU they are never opened.
RUN apt-get update \
    && apt-get install -y --no-install-recommends libvulkan1 libegl1 libxext6 \
    && rm -rf /var/lib/apt/lists/*
ENV NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,graphics,utility
# NVIDIA's runtime mounts the host's manifest over this one, which serves where the host has none.
RUN mkdir -p /etc/vulkan/icd.d \
    && echo '{"file_format_version": "1.0.0", "ICD": {"library_path": "libEGL_nvidia.so.0", "api_version": "1.3.0"}}' \
        > /etc/vulkan/icd.d/nvidia_icd.json
COPY --from=build /usr/local/bin/hedgerow /usr/local/bin/hedgerow
LABEL com.amazonaws.sagemaker.capabilities.accept-bind-to-port=true \
    com.amazonaws.sagemaker.capabilities.multi-models=true
EXPOSE 8080
# The platform adds `train` or `serve`.
ENTRYPOINT ["hedgerow", "sagemaker"]
