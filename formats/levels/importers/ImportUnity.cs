// Imports an Earthworks level into the open scene.
//
// Select the level's level.json in the Project window, and choose Assets > Import Earthworks Level.
// Do so again after each export. That replaces the heights, the paint, the holes, and the objects
// Surfaces, Roads, Rivers and Pads. It keeps the terrain's layers, trees and details.

using System;
using System.IO;
using System.Linq;
using UnityEditor;
using UnityEditor.SceneManagement;
using UnityEngine;

namespace Earthworks
{
    public static class ImportUnity
    {
        const string Menu = "Assets/Import Earthworks Level";

        [Serializable]
        public class Level
        {
            public string engine, heights, surfaces;
            public Ground terrain;
            public string[] layers;
            public Color[] layer_colours;
            public Spline[] roads, rivers;
            public Pad[] pads;
        }

        [Serializable]
        public class Ground
        {
            public int columns;
            public Vector3 position, size;
        }

        [Serializable]
        public class Spline
        {
            public string name;
            public bool closed;
            public Point[] points;
        }

        [Serializable]
        public class Point
        {
            public float x, y, z, width;
        }

        [Serializable]
        public class Pad
        {
            public string name;
            public Vector3 position, forward;
        }

        [MenuItem(Menu, true)]
        static bool IsLevelSelected()
        {
            return Path.GetFileName(AssetDatabase.GetAssetPath(Selection.activeObject)) == "level.json";
        }

        [MenuItem(Menu)]
        static void ImportSelected()
        {
            string manifest = AssetDatabase.GetAssetPath(Selection.activeObject);
            Import(Path.GetDirectoryName(manifest).Replace('\\', '/'));
        }

        /// <summary>Imports the level in a folder such as "Assets/Island".</summary>
        public static void Import(string folder)
        {
            AssetDatabase.Refresh();
            Level level = JsonUtility.FromJson<Level>(File.ReadAllText(folder + "/level.json"));
            if (level.engine != "unity")
                throw new InvalidDataException("This level is for another engine. Export it for Unity");

            TerrainData data = ProvideData(folder);
            // A new resolution changes the size, so the size comes second.
            if (data.heightmapResolution != level.terrain.columns)
                data.heightmapResolution = level.terrain.columns;
            data.size = level.terrain.size;
            data.SetHeights(0, 0, ReadHeights(folder + "/" + level.heights, level.terrain.columns));
            data.SetHoles(0, 0, ReadSolidCells(folder + "/holes.png", level.terrain.columns - 1));
            PaintLayers(data, folder, level);
            EditorUtility.SetDirty(data);
            AssetDatabase.SaveAssets();

            Transform terrain = ProvideTerrain(data, Path.GetFileName(folder)).transform;
            Transform root = terrain.parent;
            terrain.localPosition = level.terrain.position;
            AddSurfaces(Replace(root, "Surfaces"), folder, level);
            AddLines(Replace(root, "Roads"), level.roads);
            AddLines(Replace(root, "Rivers"), level.rivers);
            AddPads(Replace(root, "Pads"), level.pads);
            EditorSceneManager.MarkSceneDirty(root.gameObject.scene);
        }

        static TerrainData ProvideData(string folder)
        {
            string path = folder + "/Terrain.asset";
            TerrainData data = AssetDatabase.LoadAssetAtPath<TerrainData>(path);
            if (data == null)
            {
                // It must be an asset before it is painted, or its splat maps are not saved with it.
                data = new TerrainData();
                AssetDatabase.CreateAsset(data, path);
            }
            return data;
        }

        static Terrain ProvideTerrain(TerrainData data, string name)
        {
            Terrain terrain = Terrain.activeTerrains.FirstOrDefault(each => each.terrainData == data);
            if (terrain == null)
                terrain = Terrain.CreateTerrainGameObject(data).GetComponent<Terrain>();
            if (terrain.transform.parent == null)
                terrain.transform.SetParent(new GameObject(name).transform, false);
            return terrain;
        }

        // The file's first row is the south, and its values are scaled as Import Raw scales them.
        static float[,] ReadHeights(string path, int side)
        {
            byte[] bytes = File.ReadAllBytes(path);
            float[,] heights = new float[side, side];
            for (int z = 0, at = 0; z < side; z++)
                for (int x = 0; x < side; x++, at += 2)
                    heights[z, x] = (bytes[at] | bytes[at + 1] << 8) / 65536f;
            return heights;
        }

        static bool[,] ReadSolidCells(string path, int side)
        {
            Color32[] pixels = ReadPixels(path);
            bool[,] solid = new bool[side, side];
            for (int at = 0; at < pixels.Length; at++)
                solid[at / side, at % side] = pixels[at].r < 128;
            return solid;
        }

        // Reads the file itself, since Unity's imported copy is compressed and may be smaller.
        // The bottom row, which is the south, comes first.
        static Color32[] ReadPixels(string path)
        {
            Texture2D texture = new Texture2D(2, 2, TextureFormat.RGBA32, false, true);
            if (!texture.LoadImage(File.ReadAllBytes(path)))
                throw new InvalidDataException(path + " cannot be read. Export the level again");
            Color32[] pixels = texture.GetPixels32();
            UnityEngine.Object.DestroyImmediate(texture);
            return pixels;
        }

        static void PaintLayers(TerrainData data, string folder, Level level)
        {
            int side = level.terrain.columns - 1, count = level.layers.Length;
            data.alphamapResolution = side;
            data.terrainLayers = level.layers
                .Select((name, index) => ProvideLayer(folder, name, level.layer_colours[index]))
                .ToArray();
            float[,,] weights = new float[side, side, count];
            for (int first = 0; first < count; first += 4)
            {
                Color32[] pixels = ReadPixels(folder + "/splat_" + first / 4 + ".png");
                for (int at = 0; at < pixels.Length; at++)
                    for (int layer = first; layer < Math.Min(first + 4, count); layer++)
                        weights[at / side, at % side, layer] = pixels[at][layer - first] / 255f;
            }
            data.SetAlphamaps(0, 0, weights);
        }

        // A new layer is plain, in its colour. One that is there keeps the textures that you gave it.
        static TerrainLayer ProvideLayer(string folder, string name, Color colour)
        {
            // Escaping leaves only what a file's name can hold, and keeps different names apart.
            string path = folder + "/Layer " + Uri.EscapeDataString(name) + ".terrainlayer";
            TerrainLayer layer = AssetDatabase.LoadAssetAtPath<TerrainLayer>(path);
            if (layer != null)
                return layer;
            Texture2D texture = new Texture2D(4, 4, TextureFormat.RGBA32, false);
            // The terrain's shaders take alpha for smoothness.
            Color matt = new Color(colour.r, colour.g, colour.b, 0).gamma;
            texture.SetPixels(Enumerable.Repeat(matt, 16).ToArray());
            texture.Apply();
            AssetDatabase.CreateAsset(texture, Path.ChangeExtension(path, ".asset"));
            layer = new TerrainLayer { diffuseTexture = texture };
            AssetDatabase.CreateAsset(layer, path);
            return layer;
        }

        static void AddSurfaces(Transform parent, string folder, Level level)
        {
            if (string.IsNullOrEmpty(level.surfaces))
                return;
            GameObject model = AssetDatabase.LoadAssetAtPath<GameObject>(folder + "/" + level.surfaces);
            if (model == null)
            {
                Debug.LogError("Earthworks: The roads and the water need a glTF importer. Add "
                    + "com.unity.cloud.gltfast in the Package Manager, and import the level again");
                return;
            }
            GameObject surfaces = (GameObject)PrefabUtility.InstantiatePrefab(model, parent);
            foreach (MeshFilter piece in surfaces.GetComponentsInChildren<MeshFilter>())
                if (!piece.sharedMesh.name.StartsWith("Water", StringComparison.Ordinal))
                    piece.gameObject.AddComponent<MeshCollider>().sharedMesh = piece.sharedMesh;
        }

        // Unity's own splines are a package, so each line is kept in a renderer that is switched off.
        static void AddLines(Transform parent, Spline[] splines)
        {
            foreach (Spline spline in splines)
            {
                LineRenderer line = Add(parent, spline.name).gameObject.AddComponent<LineRenderer>();
                line.enabled = false;
                line.useWorldSpace = false;
                line.loop = spline.closed;
                line.widthMultiplier = spline.points.Max(point => point.width);
                line.positionCount = spline.points.Length;
                line.SetPositions(spline.points.Select(it => new Vector3(it.x, it.y, it.z)).ToArray());
            }
        }

        static void AddPads(Transform parent, Pad[] pads)
        {
            foreach (Pad pad in pads)
            {
                Transform marker = Add(parent, pad.name);
                marker.localPosition = pad.position;
                marker.localRotation = Quaternion.LookRotation(pad.forward);
            }
        }

        static Transform Replace(Transform parent, string name)
        {
            Transform old = parent.Find(name);
            if (old != null)
                Undo.DestroyObjectImmediate(old.gameObject);
            Transform made = Add(parent, name);
            Undo.RegisterCreatedObjectUndo(made.gameObject, "Import Earthworks Level");
            return made;
        }

        static Transform Add(Transform parent, string name)
        {
            Transform child = new GameObject(name).transform;
            child.SetParent(parent, false);
            return child;
        }
    }
}
