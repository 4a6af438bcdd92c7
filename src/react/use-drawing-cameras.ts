import { useThree } from '@react-three/fiber';
import { useEffect, useState } from 'react';
import type { Camera } from 'three';

/**
 * Returns a function to call each frame. It gives the default camera, and then any other that has drawn the scene
 * since the last call, as a mirror's or a minimap's does.
 */
export function useDrawingCameras(): (main: Camera) => Camera[] {
  const scene = useThree((state) => state.scene);
  const [drawn] = useState(() => new Set<Camera>());
  useEffect(() => {
    const { onBeforeRender } = scene;
    const note: typeof onBeforeRender = (...args) => {
      drawn.add(args[2]);
      onBeforeRender.apply(scene, args);
    };
    scene.onBeforeRender = note;
    return () => void (scene.onBeforeRender === note && (scene.onBeforeRender = onBeforeRender));
  }, [scene, drawn]);
  return (main) => {
    drawn.delete(main);
    const cameras = [main, ...drawn];
    drawn.clear();
    return cameras;
  };
}
